# yaml-language-server: $schema=../docs/bench.schema.json
# Encodes with SVT-AV1 at two presets under Nsight Systems: framescope bench examples/bench.yaml
profiler:
  enabled: true
  command: 'nsys profile -t osrt,nvtx --sample=process-tree --output={profile_path} --force-overwrite=true '
  apply_to: ['svtav1']
paths:
  out_dir: '{root_dir}/output'
  profile_dir: '{out_dir}/profiles/{tag}'
binaries:
  linux_x86_64: { svtav1_enc: '{root_dir}/encode.mjs' }
  linux_aarch64: { svtav1_enc: '{root_dir}/encode.mjs' }
timeout: 300
jobs:
  - name: svtav1
    command: '{node} {svtav1_enc} {output} --preset {preset} --frames 30 --size 320x180'
    parameters: { preset: [8, 11] }
    output: '{job_dir}/clip.ivf'
