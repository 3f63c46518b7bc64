add_subdirectory(cpp)
add_subdirectory(tools/track)
add_subdirectory(tools/verify)
