/* The stages in which templates/fourier/fourier_large.cu takes a line. */
#ifndef CG_JIT_RADICES_H
#define CG_JIT_RADICES_H

enum { CG_MOST_RADICES = 6 };

typedef struct cg_radices {
    int team; /* The threads of a line. */
    int count, radices[CG_MOST_RADICES];
} cg_radices;

/* For a line of up to 2^12 points, with no prime factor above 7. The radices rise. */
cg_radices cg_radices_of(int points);

#endif
