# terrane::proto has the messages and does not depend on gRPC. terrane::stubs adds the
# generated gRPC stubs.

set(out ${CMAKE_CURRENT_BINARY_DIR})
set(third_party ${PROJECT_SOURCE_DIR}/third_party)
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} terrane/v1/*.proto)
list(TRANSFORM protos PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE proto_files)
list(APPEND protos grpc/health/v1/health.proto)
list(APPEND proto_files ${third_party}/grpc/health/v1/health.proto)
set(services ${protos})
list(FILTER services INCLUDE REGEX "(_service|health)\\.proto$")

list(TRANSFORM protos REPLACE "(.+)\\.proto$" "${out}/\\1.pb.cc" OUTPUT_VARIABLE message_sources)
list(TRANSFORM services REPLACE "(.+)\\.proto$" "${out}/\\1.grpc.pb.cc" OUTPUT_VARIABLE stub_sources)
set(sources ${message_sources} ${stub_sources})
list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)

set(protoc protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} -I${third_party})
add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND ${protoc} --cpp_out=${out} ${protos}
  COMMAND ${protoc} --grpc_out=${out} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${services}
  DEPENDS ${proto_files}
  COMMENT "Generating code from the .proto files")
add_custom_target(terrane_protoc DEPENDS ${sources})

add_library(terrane_messages STATIC ${message_sources})
add_library(terrane::messages ALIAS terrane_messages)
add_dependencies(terrane_messages terrane_protoc)
target_include_directories(terrane_messages SYSTEM PUBLIC $<BUILD_INTERFACE:${out}>)
target_compile_features(terrane_messages PUBLIC cxx_std_23)
target_link_libraries(terrane_messages PUBLIC protobuf::libprotobuf)
target_compile_options(terrane_messages PRIVATE -w)

# No code references a service's descriptor, so the linker would discard it.
add_library(terrane_proto INTERFACE)
add_library(terrane::proto ALIAS terrane_proto)
target_link_libraries(terrane_proto INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,terrane::messages>)

add_library(terrane_stubs STATIC ${stub_sources})
add_library(terrane::stubs ALIAS terrane_stubs)
target_link_libraries(terrane_stubs PUBLIC terrane::proto gRPC::grpc++)
target_compile_options(terrane_stubs PRIVATE -w)

terrane_set_optimization(terrane_messages -O2)
terrane_set_optimization(terrane_stubs -O1)
foreach(name messages proto stubs)
  set_target_properties(terrane_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
set_target_properties(terrane_stubs PROPERTIES
  UNITY_BUILD ${TERRANE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# Every file that Debian's protoc generates defines the same two static arrays, so
# a unity build must rename them. Later versions of protoc define other names.
function(terrane_enable_message_unity_build target)
  if(Protobuf_VERSION VERSION_GREATER_EQUAL 3.22)
    return()
  endif()
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${TERRANE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_UNIQUE_ID TERRANE_FILE_ID
    UNITY_BUILD_CODE_BEFORE_INCLUDE [[
#define TERRANE_PASTE(a, b) a##b
#define TERRANE_WITH_ID(name, id) TERRANE_PASTE(name, id)
#define schemas TERRANE_WITH_ID(schemas_, TERRANE_FILE_ID)
#define file_default_instances TERRANE_WITH_ID(instances_, TERRANE_FILE_ID)]])
endfunction()
terrane_enable_message_unity_build(terrane_messages)

# Server reflection is a library of its own, because its classes would conflict with those
# of a game that links both terrane::client and gRPC's reflection library.
if(TERRANE_PROGRAM)
  set(protos grpc/reflection/v1/reflection.proto grpc/reflection/v1alpha/reflection.proto)
  list(TRANSFORM protos PREPEND ${third_party}/ OUTPUT_VARIABLE proto_files)
  list(TRANSFORM protos REPLACE "(.+)\\.proto$" "${out}/\\1.pb.cc" OUTPUT_VARIABLE message_sources)
  list(TRANSFORM protos REPLACE "(.+)\\.proto$" "${out}/\\1.grpc.pb.cc" OUTPUT_VARIABLE stub_sources)
  set(sources ${message_sources} ${stub_sources})
  list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
  add_custom_command(
    OUTPUT ${sources} ${headers}
    COMMAND ${protoc} --cpp_out=${out} --grpc_out=${out}
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${protos}
    DEPENDS ${proto_files}
    COMMENT "Generating code for server reflection")

  add_library(terrane_reflection STATIC ${sources})
  add_library(terrane::reflection ALIAS terrane_reflection)
  target_link_libraries(terrane_reflection PUBLIC terrane::stubs)
  target_compile_options(terrane_reflection PRIVATE -w)
  terrane_set_optimization(terrane_reflection -O1)
  terrane_enable_message_unity_build(terrane_reflection)
endif()
