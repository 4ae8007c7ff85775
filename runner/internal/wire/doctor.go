package wire

// OpDoctor is runner.Client.Doctor.
const OpDoctor Op = "doctor"

// ProbeRole is the argument that makes this program, in a sandbox, try that sandbox's locks.
const ProbeRole = "__probe"
