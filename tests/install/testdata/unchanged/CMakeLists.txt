# A project that was written for ROCm, and knows nothing of rnnshim.
cmake_minimum_required(VERSION 3.19)
project(unchanged CXX)

find_package(hip 6 REQUIRED)
find_package(miopen 3.1 REQUIRED)

set_source_files_properties(../miopen.c PROPERTIES LANGUAGE CXX)

add_executable(by-target ../miopen.c)
target_link_libraries(by-target MIOpen hip::host)

find_library(MIOPEN_FILE MIOpen REQUIRED)
find_path(MIOPEN_HEADERS miopen/miopen.h REQUIRED)
add_executable(by-search ../miopen.c)
target_include_directories(by-search PRIVATE ${MIOPEN_HEADERS})
target_link_libraries(by-search ${MIOPEN_FILE} hip::host)
