# find_package(terrane [COMPONENTS generator client]), which defaults to both.

if(NOT terrane_FIND_COMPONENTS)
  set(terrane_FIND_COMPONENTS generator client)
  set(terrane_FIND_REQUIRED_generator TRUE)
  set(terrane_FIND_REQUIRED_client TRUE)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/dependencies/common.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/common-targets.cmake)

foreach(terrane_component IN LISTS terrane_FIND_COMPONENTS)
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/${terrane_component}-targets.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/dependencies/${terrane_component}.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/${terrane_component}-targets.cmake)
    set(terrane_${terrane_component}_FOUND TRUE)
  elseif(terrane_FIND_REQUIRED_${terrane_component})
    set(terrane_FOUND FALSE)
    set(terrane_NOT_FOUND_MESSAGE "This Terrane has no component \"${terrane_component}\".")
  endif()
endforeach()
