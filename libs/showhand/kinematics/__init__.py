"""Arms and their tools: forward and inverse kinematics, collision checks, paths and their timing."""
