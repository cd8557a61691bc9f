# commands/NAME.c defines `const struct command NAME_command`; the list is made from the file names.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.c)
set(command_list "#define COMMANDS(X)")
foreach(file ${command_files})
  get_filename_component(name ${file} NAME_WE)
  string(APPEND command_list " X(${name})")
endforeach()
file(GENERATE OUTPUT command_list.h CONTENT "${command_list}\n")

add_layer(cli USES base recorder profile analysis report)
target_include_directories(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(ompscope main.c)
target_link_libraries(ompscope PRIVATE cli)
set_target_properties(ompscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
