# rnnshim's drop-in, under the names that AMD's package gives to MIOpen.

include("${CMAKE_CURRENT_LIST_DIR}/../../../../../cmake/rnnshim/rnnshim-config.cmake")

# A search could find AMD's HIP. That is used only if the project has found it already.
if(NOT TARGET hip::host)
  include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
endif()
_rnnshim_import(MIOpen /rnnshim/compat libMIOpen.so.1 hip::host)

foreach(_rnnshim_name miopen MIOpen MIOPEN)
  set(${_rnnshim_name}_INCLUDE_DIR "${rnnshim_PREFIX}/include/rnnshim/compat")
  set(${_rnnshim_name}_INCLUDE_DIRS "${rnnshim_PREFIX}/include/rnnshim/compat")
  set(${_rnnshim_name}_LIBRARY MIOpen)
  set(${_rnnshim_name}_LIBRARIES MIOpen)
endforeach()

include(FindPackageMessage)
find_package_message(miopen "Using rnnshim's drop-in for MIOpen: ${rnnshim_PREFIX}" "${rnnshim_PREFIX}")
