# Writes a header whose X macro lists the names of a folder's files, so that adding a file is enough.
function(list_files folder macro header)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.c)
  set(definition "#define ${macro}(X)")
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    string(APPEND definition " X(${name})")
  endforeach()
  file(GENERATE OUTPUT ${header} CONTENT "${definition}\n")
endfunction()

list_files(commands COMMANDS command_list.h)
list_files(exports EXPORTS export_list.h)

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
    OUTPUT ${share}/commands.md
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
