// replay.js CHROMIUM ABUT SCENES: makes replays in the working folder, and uses them as a person would.
'use strict';
const assert = require('assert').strict;
const {spawnSync} = require('child_process');
const fs = require('fs');
const {Browser} = require('./browser');

const [chromium, abut, scenes] = process.argv.slice(2);

/** @param {number} status Expected. @param {string} scene @param {string} options Separated by spaces. */
function run(status, scene, options) {
    const result = spawnSync(abut, ['run', scene, '--threads', '1', ...options.split(' ')], {encoding: 'utf8'});
    assert.equal(result.status, status, result.stderr);
}

/** @param {string} file @returns {Object<string, string>[]} */
function table(file) {
    const [names, ...rows] = fs.readFileSync(file, 'utf8').trim().split('\n').map(line => line.split(','));
    return rows.map(row => Object.fromEntries(names.map((name, k) => [name, row[k]])));
}

/** @param {number[]} values @param {(number | string)[]} wanted @param {number} tolerance */
function near(values, wanted, tolerance) {
    assert(wanted.every((value, k) => Math.abs(values[k] - value) <= tolerance), `${values} is not ${wanted}`);
}

/** @param {Browser} page @param {string} point An expression. @returns {Promise<string>} What a click there shows. */
async function inspect(page, point) {
    const view = await page.bounds('#view'), at = await page.ask(`player.stage.project(${point})`);
    await page.click(view.x + at.x, view.y + at.y);
    return page.ask('document.getElementById("selection").innerText');
}

/** @type {Object<string, (page: Browser) => Promise<void>>} */
const tests = {
    async 'a planar scene is seen head on'(page) {
        run(0, `${scenes}/planar.scn`, '--steps 20 --html planar.html');
        await page.open('planar.html');
        const [front, back] = await page.ask('[0, -5].map(z => player.stage.project([2, 1, z]))');
        assert(Math.hypot(front.x - back.x, front.y - back.y) < 1e-6);
    },
    async 'the controls change the picture, and clicks select'(page) {
        run(0, `${scenes}/ball.scn`, '--steps 300 --every 10 --html ball.html --contacts c.csv');
        await page.open('ball.html');
        const pictures = [await page.picture('#view')];
        const changed = async what => {
            const picture = await page.picture('#view');
            assert(picture !== pictures.pop(), `${what} changed nothing`);
            pictures.push(picture);
        };
        for (const [selector, share] of [['#scrub', 0.1], ['figure canvas', 0.99]]) {
            const {x, y, width, height} = await page.bounds(selector);
            await page.click(x + share * width, y + height / 2);
            await changed(selector);
        }
        assert.equal(await page.ask('player.position'), 30);
        for (const key of 'kbw') {
            await page.press(key);
            await changed(key);
        }
        await page.press('w');
        assert.match(await inspect(page, 'player.recording.positions.slice(0, 3)'), /Model\s+\/Ball\/ball/);
        const contact = table('c.csv').pop(), shown = await inspect(page, `[${contact.bx}, ${contact.by}, ${contact.bz}]`);
        near([Number(shown.match(/Magnitude\s+(\S+)/)[1])], [contact.fy], 0.01);
        await page.ask('document.querySelectorAll("summary input").forEach(box => box.click())');
        assert.equal(await inspect(page, 'player.recording.positions.slice(0, 3)'), '');
    },

    async 'poses and energies survive a large world and a stray, in any order of frames'(page) {
        fs.writeFileSync('far.scn', `<Node dt="0.01" gravity="0 -10 0"><EulerExplicitSolver/><Node name="Far">
            <MechanicalObject template="Rigid3d" position="1e7 0 0 0 0 0 1  -1e9 0 0 0 0 0 1"
                velocity="1 2 3 0 9 0  0 0 0 0 0 0"/><UniformMass vertexMass="2 1 [1 0 0, 0 1 0, 0 0 1]"/>
            <Node><MechanicalObject position="1 0 0 0 1 0 0 0 1"/><MeshTopology triangles="0 1 2"/><RigidMapping index="0"/>
            <TriangleCollisionModel/></Node><OBBCollisionModel/></Node></Node>`);
        run(0, 'far.scn', '--steps 70 --every 1 --html far.html --states s.csv');
        await page.open('far.html');
        const rows = table('s.csv');
        for (const step of [70, 33, 34, 31, 0, 64, 2]) {
            const {x, y, z, qy, qw} = rows[2 * step], angle = 2 * Math.atan2(qy, qw);
            const at = await page.ask(`(player.recording.seek(${step}), [...player.recording.positions])`);
            near(at, [x, y, z, -1e9], 1e-4);
            near(at.slice(6), [Number(x) + Math.cos(angle), y, z - Math.sin(angle)], 2e-4);
        }
        const [, , kinetic, potential] = await page.ask('player.recording.series');
        near([kinetic[0], potential[70]], [14 + 81, 20 * (Number(rows[140].y) + Number(rows[141].y))], 1e-9);
        assert.equal(await page.ask('player.recording.poseCount'), 2);
    },

    async 'names stay text, and thinning is announced'(page) {
        const name = '</script><img src=x onerror=alert(1)>', written = name.replace(/</g, '&lt;');
        const heap = Array.from({length: 40}, (_, k) => `${k / 100} 0 0`).join(' ');
        fs.writeFileSync('heap.scn', `<Node><CollisionPipeline/><IncrSAP/><CollisionResponse response="nullptr"/><Node name="${written}">
            <MechanicalObject position="${heap}"/><SphereCollisionModel selfCollision="1"/></Node></Node>`);
        run(0, 'heap.scn', '--steps 2500 --every 4 --html heap.html');
        await page.open('heap.html');
        const text = await page.ask('document.body.innerText');
        assert(text.includes(name));
        assert.match(text, /thinned: the strongest 638 of 780/);
        assert.equal(await page.ask('document.images.length'), 0);
        assert.equal(await page.ask('player.recording.series[0].length'), 1251);
        near(await page.ask('player.recording.hierarchies.levels.map(level => level[0].boxes.length)'), [1, 5, 40], 0);
    },

    async 'probes are plotted, and a lost grain is gone'(page) {
        fs.writeFileSync('probed.scn', `<Node gravity="0 0 -10" dt="0.001">
            <include href="pipelines/granular.xml" responseParams="kn=1e4"/><GrainDomain box="-2 -2 -2 3 2 2"/>
            <PlaneCollisionModel name="&lt;img src=x>" normals="0 0 1"/><Node name="Grains">
            <MechanicalObject position="0 0 0.499 2 0 1" velocity="0 0 0 20 0 0"/><UniformMass totalMass="2"/>
            <SphereCollisionModel radius="0.5"/></Node><WallProbe name="&lt;img src=y>"/><TrackProbe indices="1" period="0.002"/>
            <HistogramProbe bins="3" range="0 30"/><FieldProbe box="-1 -1 0 1 1 2" cells="2 2 4"/></Node>`);
        run(0, 'probed.scn', '--steps 5000 --every 20 --html probed.html');
        await page.open('probed.html');
        const drawn = 'player.stage.bodies.batchOf[1].object.count', bars = 'player.plots[5].shown';
        assert.match(await page.ask('document.getElementById("maps").innerText'), /No reading yet/);
        await page.press('ArrowRight');
        assert.deepEqual(await page.ask(`[${drawn}, ${bars}]`), [2, [1, 0, 1]]);
        await page.press('End');
        assert.deepEqual(await page.ask(`[${drawn}, ${bars}]`), [1, [1, 0, 0]]);
        const text = await page.ask('document.body.innerText');
        for (const part of ['<img src=y>', '/<img src=x>[0] (N m)', 'fz -10', 'x –', 'speed (m/s)', 'z 0 to 2 m up'])
            assert(text.includes(part), `${part} is not in ${text}`);
        assert.equal(await page.ask('document.images.length'), 0);
        near(await page.ask('player.plots[6].shown'), [0, 0, 0, 0, 0, 0, 0, 0].fill(Math.PI / 24, 0, 4), 1e-3);
        const before = await page.picture('#maps figure:last-child canvas');
        await page.ask('(player.plots[6].choice.value = 5, player.draw())');
        assert.notEqual(await page.picture('#maps figure:last-child canvas'), before);
        const steps = await page.ask('player.recording.probes[1].readings.map(reading => reading.step)');
        assert.deepEqual([steps.length, steps[1] - steps[0], steps.pop()], [626, 8, 5000]);
        const [sampled, , kinetic, potential] = await page.ask('player.recording.series');
        near([sampled.pop(), kinetic[0], kinetic.pop(), potential.pop()], [5000, 200, 0, 4.99], 1e-3);
    },

    async 'a failed run leaves its frames'(page) {
        fs.writeFileSync('away.scn', `<Node dt="1" gravity="0 -1e16 0"><EulerExplicitSolver/><MechanicalObject/><UniformMass totalMass="1"/>
            <SphereCollisionModel/></Node>`);
        run(1, 'away.scn', '--steps 100 --html away.html');
        fs.renameSync('away.html.partial', 'away.html');
        await page.open('away.html');
        assert(await page.ask('player.last') > 5);
        assert.match(await page.ask('document.body.innerText'), /did not finish/);

        const whole = fs.readFileSync('away.html', 'utf8'), frames = await page.ask('player.last');
        fs.writeFileSync('cut.html', whole.slice(0, whole.lastIndexOf('class="frame">') + 30));
        await page.open('cut.html');
        assert.equal(await page.ask('player.last'), frames - 1);
    },

    async 'an empty scene opens'(page) {
        fs.writeFileSync('empty.scn', '<Node/>');
        run(0, 'empty.scn', '--steps 0 --html empty.html');
        await page.open('empty.html');
        assert.equal(await page.ask('document.getElementById("notice").textContent'), '');
    },
};

/** Runs them all in one browser. */
async function main() {
    const page = await Browser.start(chromium, `${process.cwd()}/profile`);
    for (const [name, test] of Object.entries(tests)) {
        try {
            await test(page);
            assert.deepEqual([...page.complaints.splice(0), ...page.requests.splice(0)], []);
            console.log(`ok: ${name}`);
        } catch (error) {
            console.log(`FAILED: ${name}\n${error.stack}`);
            process.exitCode = 1;
        }
    }
    await page.stop();
}

main();
