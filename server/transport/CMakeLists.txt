add_subdirectory(listener)
add_subdirectory(calls)
add_subdirectory(grpc)
add_subdirectory(http)
