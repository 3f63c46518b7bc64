add_executable(noop_rpc noop_rpc.cc)
target_link_libraries(noop_rpc PRIVATE absl::synchronization terrane::stubs)

add_executable(thread_scaling thread_scaling.cc)
target_link_libraries(thread_scaling PRIVATE terrane::service)

add_executable(generator_bench generator_bench.cc)
target_link_libraries(generator_bench PRIVATE benchmark::benchmark terrane::generator)

add_executable(commit_per_edit commit_per_edit.cc)
target_link_libraries(commit_per_edit PRIVATE terrane::store)

add_executable(large_world large_world.cc)
target_link_libraries(large_world PRIVATE terrane::chunks terrane::service)

add_executable(read_area read_area.cc)
target_link_libraries(read_area PRIVATE terrane::client)

add_executable(edit_latency edit_latency.cc)
target_link_libraries(edit_latency PRIVATE terrane::stubs terrane::tools)

file(GLOB feature_bench_sources CONFIGURE_DEPENDS feature_bench/*.cc)
add_executable(feature_bench ${feature_bench_sources})
target_link_libraries(feature_bench PRIVATE
  Boost::headers terrane::generator terrane::stubs terrane::tools)
# Boost 1.74's Asio uses std::exchange without including <utility>.
target_compile_options(feature_bench PRIVATE -include utility)

file(GLOB isolation_bench_sources CONFIGURE_DEPENDS isolation_bench/*.cc)
add_executable(isolation_bench ${isolation_bench_sources})
target_link_libraries(isolation_bench PRIVATE
  absl::synchronization Boost::headers terrane::stubs terrane::tools)
target_compile_options(isolation_bench PRIVATE -include utility)
set_target_properties(isolation_bench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
terrane_set_optimization(isolation_bench -O1)

add_library(avx2_only MODULE avx2_only.cc)
target_link_libraries(avx2_only PRIVATE hwy::hwy)
