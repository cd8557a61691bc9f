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

add_layer(cli USES base recorder profile analysis report)
target_include_directories(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_executable(ompscope main.c)
target_link_libraries(ompscope PRIVATE cli)
set_target_properties(ompscope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
