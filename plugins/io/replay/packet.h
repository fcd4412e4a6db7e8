/* Binary encoding of data for the replay page. page/packet.js decodes it. */
#pragma once

#include <abut/containers.h>

#include <stdio.h>

typedef ABUT_ARRAY(uint8_t) packet;

/* A varint: seven bits a byte, so small numbers are short. */
void put_count(packet *to, uint64_t count);
void put_signed(packet *to, int64_t value);
void put_real(packet *to, double value);
/* The leading three bytes of a float: between four and five significant digits. */
void put_float24(packet *to, double value);
/* As put_float24, but preserves NaN. */
void put_float24_or_nan(packet *to, double value);
void put_vector24(packet *to, abut_vec3 value);
void put_text(packet *to, const char *text);

/* The value in units of `step`, rounded, and clamped so that the page's arithmetic on it is exact. */
int64_t quantise(double value, double step);

/* Writes the packet, deflated and in base 64, as an inert element of this class, and empties it. */
void packet_send(packet *from, const char *kind, FILE *stream);
