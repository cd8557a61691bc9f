# The agent for linking into a program with --wrap: one object in which only the wrappers are
# global, so that none of its names meets the program's.

include(CheckFunctionExists)

list(FILTER agent_sources EXCLUDE REGEX "/(hooks/(bindings|providers|absence|loader|plugins)|process/libc)\\.c$")
add_library(agent_objects OBJECT ${agent_sources} real_functions.c runtime_members.c)
target_compile_options(agent_objects PRIVATE ${agent_options} -fPIC)
target_compile_definitions(agent_objects PRIVATE AGENT_STATIC)

set(CMAKE_REQUIRED_LIBRARIES pthread)
set(CMAKE_REQUIRED_QUIET ON)
foreach(name _Fork close_range closefrom pthread_cond_clockwait pthread_mutex_clocklock
        pthread_rwlock_clockrdlock pthread_rwlock_clockwrlock sem_clockwait)
  check_function_exists(${name} libc_has_${name})
  if(NOT libc_has_${name})
    string(APPEND missing ${name},)
  endif()
endforeach()

set(archive ${PROJECT_BINARY_DIR}/lib/ompscope/libompscope-agent.a)
set(flags ${PROJECT_BINARY_DIR}/lib/ompscope/libompscope-agent.flags)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/one_object.ld)
add_custom_command(OUTPUT ${archive} ${flags}
    COMMAND ${CMAKE_LINKER} -r -T ${script} $<TARGET_OBJECTS:agent_objects> -o agent.o
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=__wrap_*
            --keep-global-symbol=ompt_start_tool agent.o
    COMMAND ${CMAKE_AR} rcs ${archive} agent.o
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJECT=agent.o -DOUTPUT=${flags}
            -DMISSING=${missing} -P ${CMAKE_CURRENT_SOURCE_DIR}/link_flags.cmake
    DEPENDS $<TARGET_OBJECTS:agent_objects> ${script} link_flags.cmake
    COMMAND_EXPAND_LISTS VERBATIM)
add_custom_target(agent_static ALL DEPENDS ${archive} ${flags})
add_dependencies(agent_static agent_objects agent)

set(package ${PROJECT_BINARY_DIR}/lib/pkgconfig/ompscope-agent.pc)
configure_file(ompscope-agent.pc.in ${package} @ONLY)
install(FILES ${archive} ${flags} DESTINATION lib/ompscope)
install(FILES ${package} DESTINATION lib/pkgconfig)
