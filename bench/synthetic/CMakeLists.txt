set(generator ${PROJECT_SOURCE_DIR}/tests/unit/profile)
add_executable(synthetic EXCLUDE_FROM_ALL main.c ${generator}/synthetic.c)
target_include_directories(synthetic PRIVATE ${generator})
target_link_libraries(synthetic PRIVATE profile)

add_executable(replay EXCLUDE_FROM_ALL replay.c)
target_link_libraries(replay PRIVATE stream)
