# Sourced by each bundle's run.sh. It makes the folder $scratch, and finds NVIDIA's software.

scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM

# The toolkit has nvcc and cuBLAS, and an OpenCL loader for a machine that has no other.
PATH=$PATH:/usr/local/cuda/bin
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}/usr/local/cuda/lib64"

# Containers often get NVIDIA's OpenCL driver without the file that tells the loader of it.
if [ -z "${OCL_ICD_VENDORS-}" ] && ! grep -qs nvidia /etc/OpenCL/vendors/*.icd; then
    export OCL_ICD_VENDORS="$scratch/vendors/"
    mkdir "$OCL_ICD_VENDORS"
    cp /etc/OpenCL/vendors/*.icd "$OCL_ICD_VENDORS" 2>/dev/null
    echo libnvidia-opencl.so.1 >"$OCL_ICD_VENDORS/nvidia.icd"
fi
