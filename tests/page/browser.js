// Drives headless Chromium over the DevTools protocol, on a pipe.
'use strict';
const {spawn} = require('child_process');
const {pathToFileURL} = require('url');

/** One tab, which notes every request and every complaint of its page. */
class Browser {
    /** @param {string} program @param {string} profile An empty folder. @returns {Promise<Browser>} */
    static async start(program, profile) {
        const browser = new Browser(spawn(program, [
            '--headless', '--remote-debugging-pipe', '--use-angle=swiftshader', '--enable-unsafe-swiftshader',
            '--disable-background-networking', '--disable-component-update', '--disable-dev-shm-usage', '--no-first-run',
            `--user-data-dir=${profile}`, ...process.getuid() === 0 ? ['--no-sandbox'] : [],
        ], {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']}));
        const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
        browser.sessionId = (await browser.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
        for (const domain of ['Page', 'Runtime', 'Network', 'Log']) await browser.send(`${domain}.enable`);
        await browser.send('Emulation.setDeviceMetricsOverride', {width: 1200, height: 760, deviceScaleFactor: 1, mobile: false});
        return browser;
    }

    /** @param {import('child_process').ChildProcess} child */
    constructor(child) {
        Object.assign(this, {child, sent: 0, waiting: new Map(), requests: [], complaints: []});
        this.ended = new Promise(resolve => child.on('exit', resolve));
        let text = '';
        child.stdio[4].setEncoding('utf8').on('data', data => {
            const messages = (text + data).split('\0');
            text = messages.pop();
            messages.forEach(message => this.receive(JSON.parse(message)));
        });
    }

    /** @param {{id?: number, method?: string, params?: Object}} message */
    receive(message) {
        const {id, method, params} = message, waiter = this.waiting.get(id || method);
        if (waiter) waiter(message);
        if (method === 'Network.requestWillBeSent' && params.type !== 'Document' && !params.request.url.startsWith('data:'))
            this.requests.push(params.request.url);
        if (method === 'Runtime.exceptionThrown' || method === 'Runtime.consoleAPICalled' && params.type === 'error' ||
            method === 'Log.entryAdded' && params.entry.level === 'error')
            this.complaints.push(JSON.stringify(params));
    }

    /** @param {string} method @param {Object} [params] @returns {Promise<Object>} */
    async send(method, params = {}) {
        const id = ++this.sent, answer = new Promise(resolve => this.waiting.set(id, resolve));
        this.child.stdio[3].write(`${JSON.stringify({id, method, params, sessionId: this.sessionId})}\0`);
        const {result, error} = await Promise.race([answer, this.ended.then(() => ({error: {message: 'the browser ended'}}))]);
        if (error) throw new Error(`${method}: ${error.message}`);
        return result;
    }

    /** @param {string} file */
    async open(file) {
        const loaded = new Promise(resolve => this.waiting.set('Page.loadEventFired', resolve));
        await this.send('Page.navigate', {url: pathToFileURL(file).href});
        await Promise.race([loaded, this.ended]);
        await this.ask('true');
    }

    /** @param {string} expression May use `player`. @returns {Promise<*>} Its value once the page has drawn. */
    async ask(expression) {
        const {result, exceptionDetails} = await this.send('Runtime.evaluate', {awaitPromise: true, returnByValue: true,
            expression: `replay.then(async player => { await new Promise(requestAnimationFrame); return ${expression}; })`});
        if (exceptionDetails) throw new Error(result.description || JSON.stringify(exceptionDetails));
        return result.value;
    }

    /** @param {number} x @param {number} y */
    async click(x, y) {
        for (const type of ['mousePressed', 'mouseReleased'])
            await this.send('Input.dispatchMouseEvent', {type, x, y, button: 'left', buttons: 1, clickCount: 1});
    }

    /** @param {string} key */
    async press(key) {
        await this.send('Input.dispatchKeyEvent', {type: 'keyDown', key});
    }

    /** @param {string} selector @returns {Promise<{x: number, y: number, width: number, height: number}>} */
    bounds(selector) {
        return this.ask(`document.querySelector('${selector}').getBoundingClientRect().toJSON()`);
    }

    /** @param {string} selector @returns {Promise<string>} A PNG of that element, in base 64. */
    async picture(selector) {
        return (await this.send('Page.captureScreenshot', {clip: {...await this.bounds(selector), scale: 1}})).data;
    }

    /** Waits until the browser has ended. */
    async stop() {
        this.child.kill();
        await this.ended;
    }
}

module.exports = {Browser};
