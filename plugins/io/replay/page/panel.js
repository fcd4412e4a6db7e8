/* global THREE, Channel, RAMP */
/* exported byId, element, swatch, digits, nodeRows, showLegend, showSelection, positionOf */
'use strict';

// Names from the scene enter the page as text nodes alone.

const ROWS_AT_ONCE = 200;

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
    return document.getElementById(id);
}

/** @param {string} tag @param {...(string | Element)} children @returns {HTMLElement} */
function element(tag, ...children) {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

/** @param {string} background @returns {HTMLElement} */
function swatch(background) {
    const made = element('i');
    made.style.background = background;
    return made;
}

/** @param {number} value @param {number} [count] @returns {string} */
function digits(value, count = 4) {
    const size = Math.abs(value);
    return size > 0 && (size < 1e-3 || size >= 1e7) ? value.toExponential(count - 2) : String(Number(value.toPrecision(count)));
}

/** @param {Node} node @returns {Part[]} Its own and its descendants'. */
function partsUnder(node) {
    return node.parts.concat(node.children.flatMap(partsUnder));
}

/** @param {Part[]} parts @param {() => void} changed @returns {HTMLInputElement} One switch for them all. */
function visibilitySwitch(parts, changed) {
    const box = Object.assign(element('input'), {type: 'checkbox'});
    const usual = parts.some(part => part.usual) ? parts.filter(part => part.usual) : parts;
    box.refresh = () => {
        box.checked = parts.some(part => part.visible);
        box.indeterminate = box.checked && usual.some(part => !part.visible);
    };
    box.onchange = () => {
        for (const part of box.checked ? usual : parts) part.visible = box.checked;
        byId('tree').querySelectorAll('input').forEach(other => other.refresh());
        changed();
    };
    box.refresh();
    return box;
}

/** @param {Node} node @param {() => void} changed @param {number} [start] @returns {HTMLElement[]} Its models and children. */
function nodeRows(node, changed, start = 0) {
    const rows = (start > 0 ? [] : node.parts).map(part => element('label', visibilitySwitch([part], changed),
        swatch(new THREE.Color(part.colour).getStyle()), Object.assign(element('span', part.name), {title: part.path}),
        element('small', part.name.startsWith(part.shape) ? '' : part.shape)));
    const children = node.children.filter(child => partsUnder(child).length > 0), end = start + ROWS_AT_ONCE;
    for (const child of children.slice(start, end)) {
        const row = element('details', element('summary', visibilitySwitch(partsUnder(child), changed), element('span', child.name)));
        row.ontoggle = () => row.children.length > 1 || row.append(...nodeRows(child, changed));
        row.open = children.length <= 8;
        rows.push(row);
    }
    if (children.length > end) {
        const more = element('button', `${children.length - end} more`);
        more.onclick = () => more.replaceWith(...nodeRows(node, changed, end));
        rows.push(more);
    }
    return rows;
}

/** @param {Colours} colours */
function showLegend({mode, top}) {
    const unit = {speed: 'm/s', load: 'N'}[mode];
    const words = {body: 'Obstacles are grey', group: 'Alike if solved together'};
    byId('legend').replaceChildren(...unit ? [swatch(`linear-gradient(to right, ${RAMP})`),
        element('div', element('span', '0'), element('span', `≥ ${digits(top[mode])} ${unit}`))] : [words[mode]]);
}

/** @param {Recording} recording @param {Selection} selection @returns {number[]} */
function positionOf(recording, {contact, figure, item}) {
    if (contact) return contact.at;
    const points = figure.points.slice(item * figure.arity, (item + 1) * figure.arity);
    return [0, 1, 2].map(axis => points.reduce((sum, point) => sum + recording.positions[3 * point + axis], 0) / points.length);
}

/** @param {Recording} recording @param {?Selection} selection */
function showSelection(recording, selection) {
    const vector = values => values.map(value => digits(value)).join(', '), rows = {};
    const position = () => `${positionOf(recording, selection).map(value => Number(value.toFixed(4)) || digits(value)).join(', ')} m`;
    if (selection && selection.contact) {
        const {a, i, b, j, normal, gap, force} = selection.contact;
        Object.assign(rows, {'Contact of': `${a.path} [${i}]`, 'with': `${b.path} [${j}]`, 'Position': position(),
            'Normal': vector(normal), 'Distance': `${digits(gap)} m`, 'Force': `${vector(force)} N`,
            'Magnitude': `${digits(Math.hypot(...force))} N`});
    } else if (selection) {
        const {figure, item} = selection, point = figure.points[item * figure.arity], count = recording.perOctave > 8 ? 3 : 2;
        Object.assign(rows, {Model: figure.part.path, Element: `${figure.part.shape} ${figure.elements[item]}`, Position: position()});
        if (figure.state.rigid || figure.state.carried)
            rows.Quaternion = vector(recording.turn(figure.state, point, new THREE.Quaternion()).toArray());
        const corners = figure.points.slice(item * figure.arity, (item + 1) * figure.arity);
        const mean = channel => corners.reduce((sum, corner) => sum + recording.magnitude(channel, corner), 0) / corners.length;
        const where = figure.state.carried ? ', of its frame' : figure.arity > 1 ? ', mean of its points' : '';
        rows.Speed = `${digits(mean(Channel.SPEED), count)} m/s${where}`;
        rows.Load = `${digits(mean(Channel.LOAD), count)} N${where}`;
        rows.Group = String(recording.value(Channel.GROUP, point) || 'none');
    }
    byId('selection').replaceChildren(...Object.entries(rows).flatMap(([name, value]) => [element('dt', name), element('dd', value)]));
}
