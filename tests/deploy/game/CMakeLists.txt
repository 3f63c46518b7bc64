# A game's own project, which takes Terrane from REPOSITORY if that is given, and
# else from the system.
cmake_minimum_required(VERSION 4.4)
project(game LANGUAGES CXX)

set(PARTS generator client CACHE STRING "The libraries to use")

if(REPOSITORY)
  if(NOT client IN_LIST PARTS)
    set(TERRANE_CLIENT OFF)
  endif()
  include(FetchContent)
  FetchContent_Declare(terrane GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(terrane)
else()
  find_package(terrane 0.1 REQUIRED COMPONENTS ${PARTS})
endif()

foreach(part IN LISTS PARTS)
  add_executable(${part} ${part}.cc)
  set_target_properties(${part} PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  target_link_libraries(${part} PRIVATE terrane::${part})
endforeach()
