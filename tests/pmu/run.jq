# For the filters in checks.

def within($share; $wanted): (. - $wanted | fabs) <= $share * $wanted;

# A count that was never scaled.
def exactly($wanted): .source == "counted" and .value == $wanted;

# The replayed instructions of a function.
def sites($function): [.profile.loops[].sites[] | select(.where.function == $function)];

def has_stride($function; $bytes): sites($function) | any(.access.stride == $bytes);
