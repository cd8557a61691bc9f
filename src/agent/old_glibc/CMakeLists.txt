# glibc 2.34 moved these functions into libc. The agent links against stand-ins for the libraries
# that used to hold them, so that one built on a new system loads on an old one as well.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(first_version GLIBC_2.2.5)
else()
  set(first_version GLIBC_2.17)
endif()
set(versions ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
file(GENERATE OUTPUT ${versions} CONTENT "${first_version} { global: *; };\n")

function(add_stand_in name soversion)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  list(TRANSFORM ARGN REPLACE "(.+)" "void \\1(void) {}" OUTPUT_VARIABLE definitions)
  string(JOIN "\n" text ${definitions} "")
  file(GENERATE OUTPUT ${source} CONTENT "${text}")
  add_library(old_${name} SHARED ${source})
  target_link_options(old_${name} PRIVATE -nostdlib LINKER:--version-script=${versions})
  set_target_properties(old_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion})
endfunction()

add_stand_in(dl 2 dlerror dlsym dlvsym)
add_stand_in(pthread 0 pthread_attr_getstacksize pthread_key_create pthread_setspecific)
