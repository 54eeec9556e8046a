#!/bin/sh
# Install the pinned torch into the environment whose Python is $1: a CPU build, unless there is an
# NVIDIA GPU. The default Linux build brings several gigabytes of CUDA libraries.
set -eu
python=$1
if [ "$(uname -s)" != Linux ] || nvidia-smi -L >/dev/null 2>&1; then
    exit 0 # requirements.txt already gives the right build
fi
pin=$(grep -o '^torch==[0-9.]*' requirements.txt)
limited() { "$python" tools/deadline.py "$python" -m "$@"; }
limited pip install --quiet "$pin+cpu" 2>/dev/null && exit 0
# pip knows of no CPU build, but uv knows where PyTorch publishes one.
limited pip install --quiet uv &&
    limited uv pip install --python "$python" --torch-backend cpu "$pin" && exit 0
echo "No CPU build of torch is within reach, so the default build will be installed." >&2
