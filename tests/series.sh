#!/bin/sh
# Runs series.py under a Python that has VTK.
for python in /usr/bin/python3 python3; do
    if "$python" -c 'import vtkmodules.vtkIOXML' 2>/dev/null; then
        exec "$python" "$(dirname "$0")/series.py" "$PWD/abut"
    fi
done
echo "skipped: reading the series back needs VTK for Python (Debian's python3-vtk9)"
exit 77
