/* global THREE, Channel */
/* exported Colours, onRamp, quantile, RAMP */
'use strict';

const RAMP = ['#3b4cc0', '#2f9bd0', '#58c08a', '#f0d040', '#ee7b30', '#c8202f'];
const NEUTRAL = 0xb4bac2;

/** @param {number[]} values @param {number} share @returns {number} What that share of them do not exceed, or 0. */
function quantile(values, share) {
    return Float64Array.from(values).sort()[Math.ceil(share * (values.length - 1))] || 0;
}

/** @param {THREE.Color[]} ramp @param {number} share From 0 to 1. @param {THREE.Color} into @returns {THREE.Color} */
function onRamp(ramp, share, into) {
    const along = Math.min(share, 0.9999) * (ramp.length - 1), stop = Math.floor(along);
    return into.copy(ramp[stop]).lerp(ramp[stop + 1], along - stop);
}

/** Gives each point its colour. A scale holds for the whole run, so that frames can be compared. */
class Colours {
    /** @param {Recording} recording */
    constructor(recording) {
        this.recording = recording;
        this.mode = 'body';
        this.ramp = RAMP.map(stop => new THREE.Color(stop));
        this.colour = new THREE.Color();
        const seen = {speed: [], load: [], force: []}, count = recording.poseOf.length;
        recording.survey(() => {
            for (let point = 0; point < count; point += Math.ceil(count / 5000)) {
                if (recording.value(Channel.ABSENT, point)) continue;
                seen.speed.push(recording.magnitude(Channel.SPEED, point));
                seen.load.push(recording.magnitude(Channel.LOAD, point));
            }
            for (const contact of recording.contacts) seen.force.push(Math.hypot(...contact.force));
        });
        const top = (values, share) => Number(quantile(values.filter(value => value > 0), share).toPrecision(2)) || 1;
        this.top = {speed: top(seen.speed, 0.95), load: top(seen.load, 0.95), force: top(seen.force, 0.7)};
    }

    /** @param {Figure} figure @param {number} point @returns {THREE.Color} Valid until the next call. */
    of(figure, point) {
        const {mode, recording, colour, ramp} = this;
        if (mode === 'body') {
            colour.setHex(figure.colour);
            // Neighbours in a heap of like solids differ a little in shade.
            const heap = figure.scales.length > 3 && figure.state.rigid && figure.state.moves;
            return heap ? colour.multiplyScalar(0.8 + 0.3 * (point * 0.618034 % 1)) : colour;
        }
        if (mode === 'group') {
            const group = recording.value(Channel.GROUP, point);
            return group > 0 ? colour.setHSL(0.96 + group * 0.618034, 0.58, 0.56) : colour.setHex(NEUTRAL);
        }
        if (!figure.state.moves) return colour.setHex(NEUTRAL);
        const share = recording.magnitude(mode === 'speed' ? Channel.SPEED : Channel.LOAD, point) / this.top[mode];
        return onRamp(ramp, share, colour);
    }
}
