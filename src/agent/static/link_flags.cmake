# Writes the linker's flags for the static agent from its symbols.
# Takes NM, OBJECT, OUTPUT and MISSING, a comma-separated list of the functions that libc lacks.

execute_process(COMMAND ${NM} --defined-only ${OBJECT} OUTPUT_VARIABLE symbols)
string(REGEX MATCHALL " __wrap_[A-Za-z0-9_]+" names "${symbols}")
list(TRANSFORM names REPLACE " __wrap_" "")
list(REMOVE_DUPLICATES names)
string(REPLACE "," ";" missing "${MISSING}")
# No flag could make an archive supply these without failing where it lacks them.
list(REMOVE_ITEM names GOMP_scope_start GOMP_scope_start_with_end ${missing})
list(FILTER names EXCLUDE REGEX "_f08")

# A static link has no index of unwind data unless it is asked for.
set(flags --eh-frame-hdr --undefined=__wrap_pthread_create)

# An archive supplies a wrapped function only if something else asks for its member. For LLVM's
# runtime and MPI, that is a name which nothing calls, so that it may be missing.
set(needed __kmpc_team_static_init_4 __kmpc_dist_dispatch_init_4 __kmpc_cancel)

foreach(name ${names})
  list(APPEND flags --wrap=${name})
  if(name MATCHES "^MPI_")
    list(APPEND needed P${name})
  elseif(name MATCHES "^mpi_")
    list(APPEND needed p${name})
  elseif(NOT name MATCHES "^(GOMP_|omp_|__kmpc_|__tgt_)")
    list(APPEND needed ${name})
  endif()
endforeach()

list(TRANSFORM needed PREPEND --undefined=)
string(JOIN "\n" text ${flags} ${needed})
file(WRITE ${OUTPUT} "${text}\n")
