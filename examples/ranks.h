/* The processes that train together: MPI's ranks with -DUSE_MPI, and otherwise this one alone. */
#ifndef RANKS_H
#define RANKS_H

#ifdef USE_MPI

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* A call that fails ends the whole job, by MPI's default. */

static inline int this_rank(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int rank_count(void) {
    int count;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
}

static inline void start_ranks(int most) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided); /* rnnshim has threads, but they never call MPI */
    if (rank_count() > most) {
        fprintf(stderr, "there are %d ranks, want at most %d\n", rank_count(), most);
        exit(EXIT_FAILURE);
    }
}

static inline void sum_over_ranks(float *values, int count) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static inline void stop_ranks(void) { MPI_Finalize(); }

#else

static inline int this_rank(void) { return 0; }
static inline int rank_count(void) { return 1; }
static inline void start_ranks(int most) { (void)most; }
static inline void sum_over_ranks(float *values, int count) { (void)values, (void)count; }
static inline void stop_ranks(void) {}

#endif

#endif
