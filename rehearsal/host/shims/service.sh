#!/bin/sh
exec systemctl "$2" -- "$1"
