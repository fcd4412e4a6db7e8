/* Bytes on their way into the page. page/packet.js reads them back. */
#ifndef REPLAY_PACKET_H
#define REPLAY_PACKET_H

#include <abut/containers.h>

#include <stdio.h>

typedef ABUT_ARRAY(uint8_t) packet;

/* Seven bits a byte, so small numbers are short. */
void put_count(packet *to, uint64_t count);
void put_signed(packet *to, int64_t value);
void put_real(packet *to, double value);
/* The leading three bytes of a float: between four and five digits. */
void put_rough(packet *to, double value);
/* The same, but a NaN stays one. */
void put_rough_or_none(packet *to, double value);
void put_rough_vector(packet *to, abut_vec3 value);
void put_text(packet *to, const char *text);

/* The nearest multiple of `step`, limited so that the page's arithmetic on it is exact. */
int64_t steps_in(double value, double step);

/* Writes the packet, deflated and in base 64, as an inert element of this class, and empties it. */
void packet_send(packet *from, const char *kind, FILE *stream);

#endif
