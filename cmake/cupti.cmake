# GPU counters need only CUPTI's headers to build; the library is loaded at run time, if it is there.
option(TICKPROOF_CUPTI "Count on NVIDIA GPUs, if CUPTI's headers are found" ON)
set(cuda_roots ${CUDAToolkit_ROOT} ENV CUDA_HOME /usr/local/cuda)
find_path(CUPTI_INCLUDE_DIR cupti_pmsampling.h HINTS ${cuda_roots} PATH_SUFFIXES include extras/CUPTI/include)
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_roots} PATH_SUFFIXES include)

if(TICKPROOF_CUPTI AND CUPTI_INCLUDE_DIR AND CUDA_INCLUDE_DIR)
  file(STRINGS ${CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
  string(REGEX REPLACE ".* ([0-9]+)[0-9][0-9][0-9].*" "\\1" cuda_major "${cuda_version}")
  cmake_path(GET CUPTI_INCLUDE_DIR PARENT_PATH cupti_root)
  target_include_directories(counters SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
  target_compile_definitions(counters PRIVATE
    "TICKPROOF_CUPTI_LIBRARY=\"libcupti.so.${cuda_major}\"" "TICKPROOF_CUPTI_FOLDER=\"${cupti_root}/lib64\"")
endif()
