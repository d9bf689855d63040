# The developers' build: debug information, sanitizers, native tests and compile commands.
# cmake-js runs it into out/. binding.gyp builds what users load.
cmake_minimum_required(VERSION 3.18)
project(framescope CXX)

set(FRAMESCOPE_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined or thread")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror)
if(FRAMESCOPE_SANITIZE)
  add_compile_options(-fsanitize=${FRAMESCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${FRAMESCOPE_SANITIZE})
endif()
if(FRAMESCOPE_SANITIZE STREQUAL "thread")
  # The only fences order a thread against its own interrupts.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()

function(ask_node variable)
  execute_process(COMMAND node ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${variable} "${answer}" PARENT_SCOPE)
endfunction()
ask_node(nvtx_include scripts/find-nvtx.mjs)
ask_node(addon_api_include -p "require('path').resolve(require('node-addon-api').include_dir)")
ask_node(node_api_include -p "require('node-api-headers').include_dir")
ask_node(node_prefix -p "require('./scripts/run.mjs').nodePrefix() ?? ''")
# node-api-headers lacks libuv's. They are among Node's own, or else in the system's libuv1-dev.
find_path(libuv_include uv.h HINTS ${node_prefix}/include/node REQUIRED)

# All that does not know of Node.
file(GLOB core_sources CONFIGURE_DEPENDS native/counters/*.cc native/memory/*.cc native/os/*.cc native/producer/*.cc
     native/session/*.cc native/sinks/*.cc native/sources/*.cc native/stacks/*.cc)
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC native)
target_link_libraries(core PUBLIC ${CMAKE_DL_LIBS} pthread)
if(nvtx_include)
  target_sources(core PRIVATE native/nvtx/nvtx.cc)
  target_compile_options(core PUBLIC "SHELL:-idirafter \"${nvtx_include}\"")
else()
  target_sources(core PRIVATE native/nvtx/absent.cc)
endif()

file(GLOB bind_sources CONFIGURE_DEPENDS native/bind/*.cc)
add_library(framescope SHARED ${bind_sources})
set_target_properties(framescope PROPERTIES PREFIX "" SUFFIX ".node")
target_include_directories(framescope SYSTEM PRIVATE ${addon_api_include} ${node_api_include} ${libuv_include})
target_compile_definitions(framescope PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
                                              NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_link_libraries(framescope PRIVATE core)
# -Bsymbolic: otherwise node's own copies of std templates are used, whose atomics a sanitizer cannot see.
target_link_options(framescope PRIVATE -Wl,-z,nodelete -Wl,-Bsymbolic)

find_path(doctest_include doctest/doctest.h)
if(doctest_include)
  file(GLOB test_sources CONFIGURE_DEPENDS test/native/*.cc)
  add_executable(native-tests ${test_sources})
  target_include_directories(native-tests SYSTEM PRIVATE ${doctest_include})
  target_link_libraries(native-tests PRIVATE core)
  set_target_properties(native-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${CMAKE_BUILD_TYPE})
  set_source_files_properties(test/native/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# Never built here. Listed so that clang-tidy has their compile commands.
file(GLOB other_sources CONFIGURE_DEPENDS bench/*.cc test/tools/*.cc native/nvtx/absent.cc)
add_library(linted-only OBJECT EXCLUDE_FROM_ALL ${other_sources})
target_include_directories(linted-only SYSTEM PRIVATE ${node_api_include})
target_link_libraries(linted-only PRIVATE core)
