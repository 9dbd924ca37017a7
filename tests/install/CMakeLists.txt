# A user's project: it finds an installed tensorwire, or fetches it from FROM_GIT.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(tensorwire GIT_REPOSITORY "${FROM_GIT}" GIT_TAG "${GIT_TAG}")
  FetchContent_MakeAvailable(tensorwire)
else()
  find_package(tensorwire 0.3 REQUIRED COMPONENTS ${PART})
endif()

add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE tensorwire::${PART})
target_compile_definitions(consumer PRIVATE WITH_IO=$<STREQUAL:${PART},io>)

if(PART STREQUAL "proto")
  add_library(plugin MODULE plugins.cc)
  target_compile_definitions(plugin PRIVATE PLUGIN)
  target_link_libraries(plugin PRIVATE tensorwire::proto)
  add_executable(host plugins.cc)
  target_link_libraries(host PRIVATE ${CMAKE_DL_LIBS})
endif()
