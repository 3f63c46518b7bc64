terrane_library(OPTIMIZATION -O2
  PUBLIC terrane::base terrane::proto
  PRIVATE PkgConfig::libpq PkgConfig::xxhash spdlog::spdlog SQLite3::SQLite3)

# The stored messages are not part of the API, so they are not in proto/.
set(out ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT ${out}/stored.pb.cc ${out}/stored.pb.h
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/proto
          --cpp_out=${out} stored.proto
  DEPENDS stored.proto
  COMMENT "Generating code from stored.proto")
target_sources(terrane_store PRIVATE ${out}/stored.pb.cc)
set_source_files_properties(${out}/stored.pb.cc PROPERTIES COMPILE_OPTIONS -w)
target_include_directories(terrane_store SYSTEM PUBLIC ${out})
