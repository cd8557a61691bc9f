# Compiles the files of page/ into the report library, as assets.h declares them.
# Included, this adds the rule; the rule runs it again as a script to write the C file.
set(here ${CMAKE_CURRENT_LIST_DIR})

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS ${here}/page/*.js ${here}/page/*.css)
  set(assets ${CMAKE_CURRENT_BINARY_DIR}/page_assets.c)
  add_custom_command(
    OUTPUT ${assets}
    COMMAND ${CMAKE_COMMAND} -DASSETS=${assets} "-DPATHS=${paths}" -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${paths} ${CMAKE_CURRENT_LIST_FILE}
    VERBATIM)
  target_sources(report PRIVATE ${assets})
  return()
endif()

set(code "#include \"report/html/assets.h\"\nconst struct page_asset page_assets[] = {\n")
foreach(path ${PATHS})
  file(RELATIVE_PATH name ${here} ${path})
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(APPEND code "{\"${name}\", (const char *)(const unsigned char[]){${bytes}0}},\n")
endforeach()
file(WRITE ${ASSETS} "${code}{0}};\n")
