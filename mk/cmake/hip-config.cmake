# rnnshim's stand-in runtime, under the names that AMD's package gives to HIP.

include("${CMAKE_CURRENT_LIST_DIR}/../../../../../cmake/rnnshim/rnnshim-config.cmake")

if(NOT TARGET hip::host)
  _rnnshim_import(hip::amdhip64 /rnnshim/hostrt libamdhip64.so.6)
  # AMD's hip::device also compiles kernels. Here it serves host code only.
  foreach(_rnnshim_target hip::host hip::device)
    add_library(${_rnnshim_target} INTERFACE IMPORTED)
    set_target_properties(${_rnnshim_target} PROPERTIES
      INTERFACE_LINK_LIBRARIES hip::amdhip64
      INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1)
  endforeach()
endif()

foreach(_rnnshim_name hip HIP)
  set(${_rnnshim_name}_INCLUDE_DIR "${rnnshim_PREFIX}/include/rnnshim/hostrt")
  set(${_rnnshim_name}_INCLUDE_DIRS "${rnnshim_PREFIX}/include/rnnshim/hostrt")
  set(${_rnnshim_name}_LIB_INSTALL_DIR "${rnnshim_PREFIX}/lib/rnnshim/hostrt")
  set(${_rnnshim_name}_LIBRARY hip::host hip::device)
  set(${_rnnshim_name}_LIBRARIES hip::host hip::device)
endforeach()

include(FindPackageMessage)
find_package_message(hip "Using rnnshim's stand-in for HIP: ${rnnshim_PREFIX}" "${rnnshim_PREFIX}")
