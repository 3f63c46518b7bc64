add_executable(terrane)
terrane_add_sources(terrane)
terrane_set_optimization(terrane -O1)
target_link_libraries(terrane PRIVATE
  absl::synchronization spdlog::spdlog terrane::app terrane::cli terrane::generator)
set_target_properties(terrane PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
