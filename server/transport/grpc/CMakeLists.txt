terrane_library(OPTIMIZATION -O2
  PUBLIC terrane::calls
  PRIVATE spdlog::spdlog terrane::reflection terrane::stubs gRPC::grpc++)

# Since version 1.65, gRPC logs through Abseil.
target_compile_definitions(terrane_grpc PRIVATE
  TERRANE_GRPC_LOGS_TO_ABSEIL=$<VERSION_GREATER_EQUAL:${gRPC_VERSION},1.65>)
if(gRPC_VERSION VERSION_GREATER_EQUAL 1.65)
  target_link_libraries(terrane_grpc PRIVATE absl::log_initialize absl::log_sink_registry)
endif()
