#pragma once

/* Enters an empty folder; and leaves it, and frees all that the test has kept. */
void fixture_begin(void);
void fixture_end(void);
