cmake_minimum_required(VERSION 3.19)
project(own C)

find_package(rnnshim ${REQUEST} REQUIRED)

add_executable(rnnshim ${rnnshim_PREFIX}/share/doc/rnnshim/examples/ownership.c)
target_link_libraries(rnnshim rnnshim::rnnshim m)

foreach(face miopen cudnn)
  add_executable(rnnshim-${face} ../${face}.c)
  target_link_libraries(rnnshim-${face} rnnshim::${face})
endforeach()

enable_testing()
add_test(NAME leaks COMMAND rnnshim::driver check -- $<TARGET_FILE:rnnshim-miopen>)
