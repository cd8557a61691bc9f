// The calls of MPI 4.1 that the agent hooks: all that can wait for another process or for a file,
// and those that start or test such an operation, since libraries make progress in them.
//
// MPI_ENTRIES gives X each symbol under which a library exports one of these, and then the name to
// show after "MPI_". Tests hold the list against the headers and libraries of MPICH and Open MPI.
#pragma once

// clang-format off
// For C, for Fortran's `mpi` module and mpif.h, and for its `mpi_f08` module.
#define MPI_PLAIN(X, name, lower) X(MPI_##name, name) X(mpi_##lower##_, name) X(mpi_##lower##_f08_, name)
// MPICH's `mpi_f08` has another name for a call that takes a buffer of any type.
#define MPI_BUFFER(X, name, lower) MPI_PLAIN(X, name, lower) X(mpi_##lower##_f08ts_, name)
// A call that takes a count or a size also has a form for large ones. In `mpi_f08`, Intel MPI gives
// that the standard's name and MPICH its own.
#define MPI_LARGE(X, name, lower, f08) \
    X(MPI_##name##_c, name##_c) X(mpi_##lower##_c_##f08##_, name) X(mpi_##lower##_##f08##_large_, name)
#define MPI_COUNTED(X, name, lower) MPI_BUFFER(X, name, lower) MPI_LARGE(X, name, lower, f08ts)
#define MPI_SIZED(X, name, lower) MPI_PLAIN(X, name, lower) MPI_LARGE(X, name, lower, f08)
// The `mpi` module has another name for a call that returns a C pointer.
#define MPI_ALLOCATING(X, name, lower) MPI_SIZED(X, name, lower) X(mpi_##lower##_cptr_, name)
// A collective is blocking, nonblocking or persistent.
#define MPI_COLLECTIVE(X, name, lower)                                \
    MPI_COUNTED(X, name, lower) MPI_COUNTED(X, I##lower, i##lower)    \
    MPI_COUNTED(X, name##_init, lower##_init)
// All ways to read a file, or to write one.
#define MPI_FILE_ACCESS(X, call) MPI_COUNTED(X, File_##call, file_##call)
#define MPI_SPLIT_ACCESS(X, call)                                     \
    MPI_FILE_ACCESS(X, call) MPI_FILE_ACCESS(X, call##_begin)         \
    MPI_BUFFER(X, File_##call##_end, file_##call##_end)
#define MPI_TRANSFER(X, verb)                                                                \
    MPI_FILE_ACCESS(X, verb) MPI_FILE_ACCESS(X, verb##_at) MPI_FILE_ACCESS(X, verb##_shared) \
    MPI_SPLIT_ACCESS(X, verb##_all) MPI_SPLIT_ACCESS(X, verb##_at_all)                       \
    MPI_SPLIT_ACCESS(X, verb##_ordered) MPI_FILE_ACCESS(X, i##verb)                          \
    MPI_FILE_ACCESS(X, i##verb##_at) MPI_FILE_ACCESS(X, i##verb##_shared)                    \
    MPI_FILE_ACCESS(X, i##verb##_all) MPI_FILE_ACCESS(X, i##verb##_at_all)

#define MPI_ENTRIES(X)                                                                           \
    /* Starting and ending, where ranks wait for one another. */                                 \
    MPI_PLAIN(X, Init, init) MPI_PLAIN(X, Init_thread, init_thread)                              \
    MPI_PLAIN(X, Finalize, finalize) MPI_PLAIN(X, Session_init, session_init)                    \
    MPI_PLAIN(X, Session_finalize, session_finalize)                                             \
    /* Point to point. */                                                                        \
    MPI_COUNTED(X, Send, send) MPI_COUNTED(X, Ssend, ssend) MPI_COUNTED(X, Bsend, bsend)         \
    MPI_COUNTED(X, Rsend, rsend) MPI_COUNTED(X, Recv, recv) MPI_COUNTED(X, Mrecv, mrecv)         \
    MPI_COUNTED(X, Sendrecv, sendrecv) MPI_COUNTED(X, Sendrecv_replace, sendrecv_replace)        \
    MPI_COUNTED(X, Isend, isend) MPI_COUNTED(X, Issend, issend) MPI_COUNTED(X, Ibsend, ibsend)   \
    MPI_COUNTED(X, Irsend, irsend) MPI_COUNTED(X, Irecv, irecv) MPI_COUNTED(X, Imrecv, imrecv)   \
    MPI_COUNTED(X, Isendrecv, isendrecv) MPI_COUNTED(X, Isendrecv_replace, isendrecv_replace)    \
    MPI_PLAIN(X, Probe, probe) MPI_PLAIN(X, Iprobe, iprobe) MPI_PLAIN(X, Mprobe, mprobe)         \
    MPI_PLAIN(X, Improbe, improbe) MPI_PLAIN(X, Pready, pready)                                  \
    MPI_PLAIN(X, Pready_list, pready_list) MPI_PLAIN(X, Pready_range, pready_range)              \
    MPI_PLAIN(X, Parrived, parrived) MPI_PLAIN(X, Buffer_flush, buffer_flush)                    \
    MPI_PLAIN(X, Comm_flush_buffer, comm_flush_buffer)                                           \
    MPI_PLAIN(X, Session_flush_buffer, session_flush_buffer)                                     \
    MPI_SIZED(X, Buffer_detach, buffer_detach)                                                   \
    MPI_SIZED(X, Comm_detach_buffer, comm_detach_buffer)                                         \
    MPI_SIZED(X, Session_detach_buffer, session_detach_buffer)                                   \
    /* Requests. */                                                                              \
    MPI_PLAIN(X, Start, start) MPI_PLAIN(X, Startall, startall) MPI_PLAIN(X, Wait, wait)         \
    MPI_PLAIN(X, Waitall, waitall) MPI_PLAIN(X, Waitany, waitany)                                \
    MPI_PLAIN(X, Waitsome, waitsome) MPI_PLAIN(X, Test, test) MPI_PLAIN(X, Testall, testall)     \
    MPI_PLAIN(X, Testany, testany) MPI_PLAIN(X, Testsome, testsome)                              \
    MPI_PLAIN(X, Request_get_status, request_get_status)                                         \
    MPI_PLAIN(X, Request_get_status_all, request_get_status_all)                                 \
    MPI_PLAIN(X, Request_get_status_any, request_get_status_any)                                 \
    MPI_PLAIN(X, Request_get_status_some, request_get_status_some)                               \
    /* Collectives. */                                                                           \
    MPI_PLAIN(X, Barrier, barrier) MPI_PLAIN(X, Ibarrier, ibarrier)                              \
    MPI_PLAIN(X, Barrier_init, barrier_init) MPI_COLLECTIVE(X, Bcast, bcast)                     \
    MPI_COLLECTIVE(X, Reduce, reduce) MPI_COLLECTIVE(X, Allreduce, allreduce)                    \
    MPI_COLLECTIVE(X, Reduce_scatter, reduce_scatter)                                            \
    MPI_COLLECTIVE(X, Reduce_scatter_block, reduce_scatter_block) MPI_COLLECTIVE(X, Scan, scan)  \
    MPI_COLLECTIVE(X, Exscan, exscan) MPI_COLLECTIVE(X, Gather, gather)                          \
    MPI_COLLECTIVE(X, Gatherv, gatherv) MPI_COLLECTIVE(X, Allgather, allgather)                  \
    MPI_COLLECTIVE(X, Allgatherv, allgatherv) MPI_COLLECTIVE(X, Scatter, scatter)                \
    MPI_COLLECTIVE(X, Scatterv, scatterv) MPI_COLLECTIVE(X, Alltoall, alltoall)                  \
    MPI_COLLECTIVE(X, Alltoallv, alltoallv) MPI_COLLECTIVE(X, Alltoallw, alltoallw)              \
    MPI_COLLECTIVE(X, Neighbor_allgather, neighbor_allgather)                                    \
    MPI_COLLECTIVE(X, Neighbor_allgatherv, neighbor_allgatherv)                                  \
    MPI_COLLECTIVE(X, Neighbor_alltoall, neighbor_alltoall)                                      \
    MPI_COLLECTIVE(X, Neighbor_alltoallv, neighbor_alltoallv)                                    \
    MPI_COLLECTIVE(X, Neighbor_alltoallw, neighbor_alltoallw)                                    \
    /* Communicators, topologies and other processes. */                                         \
    MPI_PLAIN(X, Comm_dup, comm_dup) MPI_PLAIN(X, Comm_dup_with_info, comm_dup_with_info)        \
    MPI_PLAIN(X, Comm_idup, comm_idup) MPI_PLAIN(X, Comm_idup_with_info, comm_idup_with_info)    \
    MPI_PLAIN(X, Comm_split, comm_split) MPI_PLAIN(X, Comm_split_type, comm_split_type)          \
    MPI_PLAIN(X, Comm_create, comm_create) MPI_PLAIN(X, Comm_create_group, comm_create_group)    \
    MPI_PLAIN(X, Comm_create_from_group, comm_create_from_group)                                 \
    MPI_PLAIN(X, Comm_set_info, comm_set_info) MPI_PLAIN(X, Comm_free, comm_free)                \
    MPI_PLAIN(X, Intercomm_create, intercomm_create)                                             \
    MPI_PLAIN(X, Intercomm_create_from_groups, intercomm_create_from_groups)                     \
    MPI_PLAIN(X, Intercomm_merge, intercomm_merge) MPI_PLAIN(X, Cart_create, cart_create)        \
    MPI_PLAIN(X, Cart_sub, cart_sub) MPI_PLAIN(X, Graph_create, graph_create)                    \
    MPI_PLAIN(X, Dist_graph_create, dist_graph_create)                                           \
    MPI_PLAIN(X, Dist_graph_create_adjacent, dist_graph_create_adjacent)                         \
    MPI_PLAIN(X, Comm_spawn, comm_spawn) MPI_PLAIN(X, Comm_spawn_multiple, comm_spawn_multiple)  \
    MPI_PLAIN(X, Comm_accept, comm_accept) MPI_PLAIN(X, Comm_connect, comm_connect)              \
    MPI_PLAIN(X, Comm_join, comm_join) MPI_PLAIN(X, Comm_disconnect, comm_disconnect)            \
    MPI_PLAIN(X, Publish_name, publish_name) MPI_PLAIN(X, Unpublish_name, unpublish_name)        \
    MPI_PLAIN(X, Lookup_name, lookup_name)                                                       \
    /* One-sided communication. */                                                               \
    MPI_COUNTED(X, Win_create, win_create) MPI_COUNTED(X, Put, put) MPI_COUNTED(X, Get, get)     \
    MPI_COUNTED(X, Accumulate, accumulate) MPI_COUNTED(X, Get_accumulate, get_accumulate)        \
    MPI_COUNTED(X, Rput, rput) MPI_COUNTED(X, Rget, rget)                                        \
    MPI_COUNTED(X, Raccumulate, raccumulate) MPI_COUNTED(X, Rget_accumulate, rget_accumulate)    \
    MPI_BUFFER(X, Fetch_and_op, fetch_and_op) MPI_BUFFER(X, Compare_and_swap, compare_and_swap)  \
    MPI_ALLOCATING(X, Win_allocate, win_allocate)                                                \
    MPI_ALLOCATING(X, Win_allocate_shared, win_allocate_shared)                                  \
    MPI_PLAIN(X, Win_create_dynamic, win_create_dynamic)                                         \
    MPI_PLAIN(X, Win_set_info, win_set_info) MPI_PLAIN(X, Win_free, win_free)                    \
    MPI_PLAIN(X, Win_fence, win_fence) MPI_PLAIN(X, Win_start, win_start)                        \
    MPI_PLAIN(X, Win_complete, win_complete) MPI_PLAIN(X, Win_post, win_post)                    \
    MPI_PLAIN(X, Win_wait, win_wait) MPI_PLAIN(X, Win_test, win_test)                            \
    MPI_PLAIN(X, Win_lock, win_lock) MPI_PLAIN(X, Win_lock_all, win_lock_all)                    \
    MPI_PLAIN(X, Win_unlock, win_unlock) MPI_PLAIN(X, Win_unlock_all, win_unlock_all)            \
    MPI_PLAIN(X, Win_flush, win_flush) MPI_PLAIN(X, Win_flush_all, win_flush_all)                \
    MPI_PLAIN(X, Win_flush_local, win_flush_local)                                               \
    MPI_PLAIN(X, Win_flush_local_all, win_flush_local_all) MPI_PLAIN(X, Win_sync, win_sync)      \
    /* Files. */                                                                                 \
    MPI_PLAIN(X, File_open, file_open) MPI_PLAIN(X, File_close, file_close)                      \
    MPI_PLAIN(X, File_delete, file_delete) MPI_PLAIN(X, File_sync, file_sync)                    \
    MPI_PLAIN(X, File_preallocate, file_preallocate) MPI_PLAIN(X, File_set_size, file_set_size)  \
    MPI_PLAIN(X, File_get_size, file_get_size) MPI_PLAIN(X, File_set_info, file_set_info)        \
    MPI_PLAIN(X, File_set_view, file_set_view)                                                   \
    MPI_PLAIN(X, File_set_atomicity, file_set_atomicity)                                         \
    MPI_PLAIN(X, File_seek_shared, file_seek_shared)                                             \
    MPI_PLAIN(X, File_get_position_shared, file_get_position_shared) MPI_TRANSFER(X, read)       \
    MPI_TRANSFER(X, write)
// clang-format on
