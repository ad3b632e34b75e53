# find_package(rnnshim). Paths are relative to this file, so the tree can be moved.

get_filename_component(rnnshim_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(rnnshim_PREFIX "${rnnshim_PREFIX}/../../.." ABSOLUTE)

# Further arguments are the targets that a user of this one needs as well.
function(_rnnshim_import target directory soname)
  if(NOT TARGET ${target})
    add_library(${target} SHARED IMPORTED)
    set_target_properties(${target} PROPERTIES
      IMPORTED_LOCATION "${rnnshim_PREFIX}/lib${directory}/${soname}"
      IMPORTED_SONAME ${soname}
      INTERFACE_INCLUDE_DIRECTORIES "${rnnshim_PREFIX}/include${directory}"
      INTERFACE_LINK_LIBRARIES "${ARGN}")
  endif()
endfunction()

_rnnshim_import(rnnshim::rnnshim "" librnnshim.so.0)
_rnnshim_import(rnnshim::hip /rnnshim/hostrt libamdhip64.so.6)
_rnnshim_import(rnnshim::cudart /rnnshim/hostrt libcudart.so.12)
_rnnshim_import(rnnshim::miopen /rnnshim/compat libMIOpen.so.1 rnnshim::hip)
_rnnshim_import(rnnshim::cudnn /rnnshim/compat libcudnn.so.9 rnnshim::cudart)

if(NOT TARGET rnnshim::driver)
  add_executable(rnnshim::driver IMPORTED)
  set_target_properties(rnnshim::driver PROPERTIES IMPORTED_LOCATION "${rnnshim_PREFIX}/bin/rnnshim")
endif()
