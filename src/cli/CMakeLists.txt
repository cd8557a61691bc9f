# A header lists the files of commands/ in an X macro, so that adding a file adds a command.
file(GLOB files CONFIGURE_DEPENDS commands/*.c)
set(definition "#define COMMANDS(X)")
foreach(file ${files})
  get_filename_component(name ${file} NAME_WE)
  string(APPEND definition " X(${name})")
endforeach()
file(GENERATE OUTPUT command_list.h CONTENT "${definition}\n")

add_layer(cli USES base protocol profile host stream outside record analysis report)
target_include_directories(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(ompscope main.c)
target_link_libraries(ompscope PRIVATE cli)
set_target_properties(ompscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

# The manual and the completions are made by a program, which a cross-build cannot run.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  include(GNUInstallDirs)
  set(share ${CMAKE_BINARY_DIR}/share)
  add_executable(write_manual manual/main.c)
  target_link_libraries(write_manual PRIVATE cli)
  add_custom_command(
    OUTPUT ${share}/commands.md ${share}/warnings.md
    COMMAND ${CMAKE_COMMAND} -E remove_directory ${share}/man
    COMMAND ${CMAKE_COMMAND} -E make_directory ${share}/man/man1 ${share}/zsh/site-functions
            ${share}/bash-completion/completions
    COMMAND write_manual ${share}
    DEPENDS write_manual
    VERBATIM)
  add_custom_target(manual ALL DEPENDS ${share}/commands.md)
  install(DIRECTORY ${share}/man/ DESTINATION ${CMAKE_INSTALL_MANDIR})
  install(DIRECTORY ${share}/bash-completion ${share}/zsh DESTINATION ${CMAKE_INSTALL_DATADIR})
endif()
