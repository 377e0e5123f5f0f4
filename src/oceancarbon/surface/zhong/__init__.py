"""The provinces and stepwise networks of Zhong et al. (2022), doi:10.5194/bg-19-845-2022."""
