{
  "targets": [
    {
      "target_name": "baseline",
      "sources": ["baseline.cc"],
      "variables": {"nvtx_include": "<!(node ../scripts/find-nvtx.mjs)"},
      "include_dirs": ["../native"],
      "cflags_cc": ["-std=gnu++20"],
      "libraries": ["-ldl", "<!@(test ! -e /usr/include/papi.h || echo -lpapi)"],
      "conditions": [["nvtx_include != ''", {"cflags_cc": ["-idirafter", "'<(nvtx_include)'"]}]],
    },
  ],
}
