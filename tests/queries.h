/* The public queries of continuous detection, for tests and benchmarks. They are read from ../shared, by tar. */
#pragma once

#include <abut/abut.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef QUERY_DATA
#define QUERY_DATA SOURCE_FOLDER "/../shared/data/"
#endif

enum { MAX_QUERIES = 5000 };

typedef struct query {
    abut_vec3 at[8]; /* at the start, and at the end */
    bool collides;
} query;

static inline bool has_queries(void)
{
    return access(QUERY_DATA "ccd-queries", R_OK) == 0;
}

static inline FILE *open_members(bool cloth, const char *members)
{
    char line[1000];
    snprintf(line, sizeof line, "tar xzOf '%s%s' --wildcards '%s'", QUERY_DATA,
             cloth ? "ccd-cloth-funnel/cloth-funnel-227.tar.gz" : "ccd-queries/handcrafted.tar.gz", members);
    FILE *pipe = popen(line, "r"); /* NOLINT(cert-env33-c) */
    if (!pipe)
        exit(EXIT_FAILURE);
    return pipe;
}

/* Coordinates are fractions that doubles hold exactly. The cloth's answers are in a file of their own. */
static inline size_t read_queries(bool cloth, bool edges, query all[MAX_QUERIES])
{
    FILE *in = open_members(cloth, cloth   ? (edges ? "*queries/227ee.csv" : "*queries/227vf.csv")
                                   : edges ? "*edge-edge/*.csv"
                                           : "*vertex-face/*.csv");
    char line[4000];
    size_t rows = 0;
    for (; rows / 8 < MAX_QUERIES && fgets(line, sizeof line, in); rows++) {
        long double v[7];
        char *at = line;
        for (size_t k = 0; k < 7; k++, at += *at == ',')
            v[k] = strtold(at, &at);
        all[rows / 8].at[rows % 8] = abut_vec((double)(v[0] / v[1]), (double)(v[2] / v[3]), (double)(v[4] / v[5]));
        all[rows / 8].collides = v[6] != 0;
    }
    pclose(in);
    if (!cloth)
        return rows / 8;
    in = open_members(true, edges ? "*227ee_mma_bool.json" : "*227vf_mma_bool.json");
    size_t k = 0;
    for (int letter = 0; k < rows / 8 && (letter = fgetc(in)) != EOF;)
        if (letter == 't' || letter == 'f')
            all[k++].collides = letter == 't';
    pclose(in);
    return k;
}

static inline double query_time(const query *own, bool edges)
{
    return (edges ? abut_impact_edge_edge : abut_impact_vertex_triangle)(own->at, own->at + 4);
}
