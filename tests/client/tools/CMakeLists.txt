terrane_test(terrane::tools)

add_subdirectory(track)
add_subdirectory(verify)
