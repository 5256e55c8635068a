#!/bin/sh
echo "A rehearsal does not run ${0##*/}, which would act on this computer or beyond it." >&2
exit 1
