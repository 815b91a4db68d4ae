# The controller and the agent.
{}
