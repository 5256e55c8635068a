/** The script with which `init` finds an instance's app. It is the same for every instance, and holds no user's text. */
import { readShellFile } from './assemble';

const FILES = [
  ...['unit', 'processes', 'sockets', 'signals', 'inspect'].map((name) => `library/${name}`),
  'supervisors/systemd',
  'supervisors/docker',
  'survey/survey',
];

export const renderSurvey = () =>
  ['#!/bin/sh', 'set -f', "newline='\n'", 'export LC_ALL=C', ...FILES.map(readShellFile), 'survey'].join('\n');
