{
  "targets": [
    {
      "target_name": "framescope",
      "conditions": [
        ["OS != 'linux'", {
          # Elsewhere the package imports and does nothing.
          "type": "none",
        }, {
          "variables": {"nvtx_include": "<!(node scripts/find-nvtx.mjs)"},
          "include_dirs": ["native", "<!(node -p \"require('node-addon-api').include_dir\")"],
          "defines": [
            "NAPI_VERSION=8",
            "NAPI_CPP_EXCEPTIONS",
            "NODE_ADDON_API_CPP_EXCEPTIONS_ALL",
            # A worker can be terminated in the middle of any call.
            "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS",
          ],
          "cflags_cc!": ["-fno-exceptions", "-std=gnu++17"],
          "cflags_cc": ["-std=gnu++20", "-fexceptions", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-momit-leaf-frame-pointer"],
          # nodelete: Node unloads an addon with the last worker that used it, while our thread runs on.
          "ldflags": ["-Wl,-z,nodelete", "-Wl,--gc-sections", "-Wl,--version-script=../exports.map"],
          "libraries": ["-ldl"],
          "conditions": [
            ["nvtx_include == ''", {
              "sources": ["<!(node scripts/join-sources.mjs nvtx/absent.cc)"],
            }, {
              "sources": ["<!(node scripts/join-sources.mjs nvtx/nvtx.cc)"],
              # After the system's folders: a conda prefix holds other libraries' headers too.
              "cflags_cc": ["-idirafter", "'<(nvtx_include)'"],
            }],
          ],
        }],
      ],
    },
  ],
}
