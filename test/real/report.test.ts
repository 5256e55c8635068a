import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium as driver } from 'playwright-core';
import { HOSTILE, hostilePage } from '../cli/report-page';
import { folderWith, run } from '../support/cli';
import { describeWith } from './support/tools';

const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

describeWith(['chromium'], 'the report in Chromium', (tools) => {
  let browser;
  beforeAll(async () => {
    browser = await driver.launch({ executablePath: tools.chromium, args: OFFLINE });
  });
  afterAll(() => browser?.close());

  /** Without the page's own policy, which would hide a fault in its markup. */
  async function open(file, width) {
    const page = await browser.newPage({ viewport: { width, height: 800 }, bypassCSP: true });
    const requests = [];
    page.on('request', (request) => requests.push(request.url()));
    page.on('console', (message) => requests.push(message.text()));
    await page.goto(pathToFileURL(file).href);
    expect(requests).toEqual([pathToFileURL(file).href]);
    return page;
  }

  test('shows both sides of a rehearsal, whole, on a desk and on a phone', async () => {
    const file = join(folderWith(), 'report.html');
    const { json } = await run(['rehearse', 'scale-in', '--compare', '--json', '--report', file]);
    for (const width of [1200, 390]) {
      const page = await open(file, width);
      const [ours, theirs] = await page.locator('section').all();
      const failed = (side) => side.locator('dt:text-is("requests failed") + dd').innerText().then(Number);
      expect([await failed(ours), await failed(theirs)]).toEqual([0, json.withoutCoordinator.requests.failed]);
      const steps = json.drains[0].steps.filter(({ status }) => status !== 'skipped').map(({ name }) => name);
      expect(await ours.locator('svg text').allTextContents()).toEqual(expect.arrayContaining(steps));
      expect(await theirs.locator('svg text').allTextContents()).toContain('SIGKILL');
      for (const area of [ours.locator('.area.work'), theirs.locator('.area.work'), theirs.locator('.area.loss')])
        expect((await area.boundingBox()).height).toBeGreaterThan(10);

      const clipped = await page.$$eval('svg text', (texts) =>
        texts
          .filter((text) => {
            const [own, figure] = [text, text.ownerSVGElement].map((one) => one.getBoundingClientRect());
            return own.left < figure.left || own.right > figure.right || own.bottom > figure.bottom;
          })
          .map((text) => text.textContent),
      );
      expect(clipped).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    }
  });

  test('shows hostile text from an app as it was written', async () => {
    const page = await open(join(folderWith({ 'report.html': hostilePage() }), 'report.html'), 1200);
    expect([await page.title(), await page.locator('script, img').count()]).toEqual(['asg-drain rehearsal', 0]);
    expect(await page.locator('.verdict').first().textContent()).toBe(HOSTILE);
    expect(await page.locator('rect title').textContent()).toContain(HOSTILE);
  });
});
