AWSTemplateFormatVersion: "2010-09-09"
Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]
Description: Redrive, a dead-letter service, as four Lambda functions

# A default with "none" in it means that the thing is not used.
Parameters:
  ConfigSecretArn:
    Type: String
    AllowedPattern: arn:.+:secretsmanager:.+
    Description: A secret whose text is Redrive's config file, with the store and the credentials
  ConfigRevision:
    Type: String
    Default: "1"
    Description: Change it to restart the functions, so that they read the secret again
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Two or more private subnets that reach Redis, the brokers and the AWS APIs
  SecurityGroup:
    Type: AWS::EC2::SecurityGroup::Id
  Topics:
    Type: CommaDelimitedList
    Default: none
    Description: The dead-letter topics, by exact name. Two may not differ in punctuation alone
  SendTopicPrefix:
    Type: String
    Default: none
    Description: On MSK, what the topics of the config's producers start with
  MskClusterArn:
    Type: String
    Default: arn:aws:none:::none
    Description: An MSK cluster with IAM authentication
  KafkaBrokers:
    Type: CommaDelimitedList
    Default: none:0
    Description: The host:port of each broker of a self-managed cluster
  KafkaScramSecretArn:
    Type: String
    Default: arn:aws:none:::none
    Description: A secret with the username and password for SCRAM-SHA-512 on a self-managed cluster
  SourceQueueArns:
    Type: CommaDelimitedList
    Default: arn:aws:none:::none
    Description: The SQS dead-letter queues. Each needs a visibility timeout of 180 seconds or more
  DestinationArns:
    Type: CommaDelimitedList
    Default: arn:aws:none:::none
    Description: The SQS queues and SNS topics that replays may go to
  ArchiveBucketArn:
    Type: String
    Default: arn:aws:none:::none
    Description: The S3 bucket that the config's retention archives to
  AlarmTopicArn:
    Type: String
    Default: arn:aws:none:::none
    Description: An SNS topic that hears when the functions themselves fail

Conditions:
  HasTopics: !Not [!Equals [!Join ["", !Ref Topics], none]]
  HasMsk: !Not [!Equals [!Ref MskClusterArn, "arn:aws:none:::none"]]
  SendsToMsk: !And [{Condition: HasMsk}, !Not [!Equals [!Ref SendTopicPrefix, none]]]
  HasScram: !Not [!Equals [!Ref KafkaScramSecretArn, "arn:aws:none:::none"]]
  HasQueues: !Not [!Equals [!Join ["", !Ref SourceQueueArns], "arn:aws:none:::none"]]
  HasDestinations: !Not [!Equals [!Join ["", !Ref DestinationArns], "arn:aws:none:::none"]]
  HasArchive: !Not [!Equals [!Ref ArchiveBucketArn, "arn:aws:none:::none"]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, "arn:aws:none:::none"]]

Globals:
  Function:
    Runtime: provided.al2023
    Architectures: [arm64]
    Handler: bootstrap
    MemorySize: 512
    Timeout: 120
    VpcConfig:
      SubnetIds: !Ref Subnets
      SecurityGroupIds: [!Ref SecurityGroup]
    Environment:
      Variables:
        REDRIVE_CONFIG_SECRET: !Ref ConfigSecretArn
        REDRIVE_CONFIG_REVISION: !Ref ConfigRevision
        REDRIVE_MAPPED_TOPICS: !If [HasTopics, !Join [" ", !Ref Topics], ""]

Resources:
  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../dist/ingest.zip
      Timeout: 30
      Policies:
        - AWSSecretsManagerGetSecretValuePolicy: {SecretArn: !Ref ConfigSecretArn}
        - Statement:
            - Effect: Allow
              # Lambda's Kafka poller needs these, and they cannot be limited to a resource.
              Action: [ec2:DescribeVpcs, ec2:DescribeSubnets, ec2:DescribeSecurityGroups]
              Resource: "*"
            - !If
              - HasQueues
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !Ref SourceQueueArns
              - !Ref AWS::NoValue
            - !If
              - HasScram
              - {Effect: Allow, Action: [secretsmanager:GetSecretValue], Resource: !Ref KafkaScramSecretArn}
              - !Ref AWS::NoValue
            - !If
              - HasMsk
              - Effect: Allow
                Action:
                  - kafka:DescribeClusterV2
                  - kafka:GetBootstrapBrokers
                  - kafka-cluster:Connect
                  - kafka-cluster:DescribeClusterDynamicConfiguration
                  - kafka-cluster:DescribeGroup
                  - kafka-cluster:AlterGroup
                  - kafka-cluster:DescribeTopic
                  - kafka-cluster:ReadData
                Resource:
                  - !Ref MskClusterArn
                  - !Sub ["${Prefix}/*", {Prefix: !Join [":topic/", !Split [":cluster/", !Ref MskClusterArn]]}]
                  - !Sub ["${Prefix}/${AWS::StackName}-*", {Prefix: !Join [":group/", !Split [":cluster/", !Ref MskClusterArn]]}]
              - !Ref AWS::NoValue
            - !If
              - HasMsk
              - Effect: Allow
                Action: [kafka-cluster:CreateTopic, kafka-cluster:WriteData]
                Resource: !Sub ["${Prefix}/redrive.poison", {Prefix: !Join [":topic/", !Split [":cluster/", !Ref MskClusterArn]]}]
              - !Ref AWS::NoValue
            - !If
              - SendsToMsk
              - Effect: Allow
                Action: [kafka-cluster:WriteData]
                Resource: !Sub ["${Prefix}/${SendTopicPrefix}*", {Prefix: !Join [":topic/", !Split [":cluster/", !Ref MskClusterArn]]}]
              - !Ref AWS::NoValue
      Events:
        Push: {Type: HttpApi, Properties: {Method: POST, Path: /v1/letters}}
        Send: {Type: HttpApi, Properties: {Method: POST, Path: "/send/{id}"}}
        PushOpaque: {Type: HttpApi, Properties: {Method: POST, Path: /dlq/push}}
        CreateReport: {Type: HttpApi, Properties: {Method: POST, Path: /api/dead-letters}}

  RetryFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../dist/retry.zip
      Policies:
        - AWSSecretsManagerGetSecretValuePolicy: {SecretArn: !Ref ConfigSecretArn}
        - !If
          - HasDestinations
          - Statement:
              - {Effect: Allow, Action: [sqs:SendMessage, sns:Publish], Resource: !Ref DestinationArns}
          - !Ref AWS::NoValue
        - !If
          - HasArchive
          - Statement:
              - {Effect: Allow, Action: [s3:PutObject, s3:AbortMultipartUpload], Resource: !Sub "${ArchiveBucketArn}/*"}
          - !Ref AWS::NoValue
        - !If
          - HasMsk
          - Statement:
              - Effect: Allow
                Action: [kafka-cluster:Connect, kafka-cluster:DescribeTopic, kafka-cluster:DescribeTopicDynamicConfiguration, kafka-cluster:WriteData]
                Resource:
                  - !Ref MskClusterArn
                  - !Sub ["${Prefix}/*", {Prefix: !Join [":topic/", !Split [":cluster/", !Ref MskClusterArn]]}]
              # A preview names the consumer groups that read a destination.
              - Effect: Allow
                Action: [kafka-cluster:DescribeGroup]
                Resource: !Sub ["${Prefix}/*", {Prefix: !Join [":group/", !Split [":cluster/", !Ref MskClusterArn]]}]
          - !Ref AWS::NoValue
      Events:
        Replay: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/letters/{id}/replay"}}
        Drop: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/letters/{id}/drop"}}
        Restore: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/letters/{id}/restore"}}
        Preview: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/letters/{id}/preview"}}
        CreateJob: {Type: HttpApi, Properties: {Method: POST, Path: /v1/jobs}}
        StartJob: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/jobs/{id}/start"}}
        PauseJob: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/jobs/{id}/pause"}}
        ResumeJob: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/jobs/{id}/resume"}}
        CancelJob: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/jobs/{id}/cancel"}}
        Acknowledge: {Type: HttpApi, Properties: {Method: POST, Path: "/v1/alerts/{id}/acknowledge"}}
        Mute: {Type: HttpApi, Properties: {Method: POST, Path: /v1/mutes}}
        Unmute: {Type: HttpApi, Properties: {Method: DELETE, Path: "/v1/mutes/{id}"}}
        Import: {Type: HttpApi, Properties: {Method: POST, Path: /v1/import}}
        RetryOpaque: {Type: HttpApi, Properties: {Method: GET, Path: "/dlq/retry/{id}"}}
        Reprocess: {Type: HttpApi, Properties: {Method: POST, Path: /api/dlq/reprocess}}
        ReplayReport: {Type: HttpApi, Properties: {Method: POST, Path: "/api/dead-letters/{id}"}}
        DropReport: {Type: HttpApi, Properties: {Method: DELETE, Path: "/api/dead-letters/{id}"}}
        Work: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  ListFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../dist/list.zip
      Policies:
        - AWSSecretsManagerGetSecretValuePolicy: {SecretArn: !Ref ConfigSecretArn}
        - !If
          - HasQueues
          - Statement:
              - {Effect: Allow, Action: [sqs:GetQueueAttributes], Resource: !Ref SourceQueueArns}
          - !Ref AWS::NoValue
        - !If
          - HasMsk
          - Statement:
              - Effect: Allow
                Action: [kafka-cluster:Connect, kafka-cluster:DescribeTopic, kafka-cluster:DescribeTopicDynamicConfiguration]
                Resource:
                  - !Ref MskClusterArn
                  - !Sub ["${Prefix}/*", {Prefix: !Join [":topic/", !Split [":cluster/", !Ref MskClusterArn]]}]
          - !Ref AWS::NoValue
      Events:
        EveryOtherRoute: {Type: HttpApi}
        Survey: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  AlertFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../dist/alert.zip
      MemorySize: 256
      Policies:
        - AWSSecretsManagerGetSecretValuePolicy: {SecretArn: !Ref ConfigSecretArn}
      Events:
        Evaluate: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  # No retry limit and no on-failure destination: with either, an outage of the store would divert records.
  Fn::ForEach::TopicMappings:
    - Topic
    - !Ref Topics
    - Read&{Topic}:
        Type: AWS::Lambda::EventSourceMapping
        Condition: HasTopics
        Properties:
          FunctionName: !Ref IngestFunction
          Topics: [!Ref Topic]
          StartingPosition: TRIM_HORIZON
          BatchSize: 1000
          EventSourceArn: !If [HasMsk, !Ref MskClusterArn, !Ref AWS::NoValue]
          AmazonManagedKafkaEventSourceConfig: !If [HasMsk, {ConsumerGroupId: !Sub "${AWS::StackName}-${Topic}"}, !Ref AWS::NoValue]
          SelfManagedKafkaEventSourceConfig: !If [HasMsk, !Ref AWS::NoValue, {ConsumerGroupId: !Sub "${AWS::StackName}-${Topic}"}]
          SelfManagedEventSource: !If [HasMsk, !Ref AWS::NoValue, {Endpoints: {KafkaBootstrapServers: !Ref KafkaBrokers}}]
          SourceAccessConfigurations: !If
            - HasMsk
            - !Ref AWS::NoValue
            - - {Type: VPC_SUBNET, URI: !Sub ["subnet:${Id}", {Id: !Select [0, !Ref Subnets]}]}
              - {Type: VPC_SUBNET, URI: !Sub ["subnet:${Id}", {Id: !Select [1, !Ref Subnets]}]}
              - {Type: VPC_SECURITY_GROUP, URI: !Sub "security_group:${SecurityGroup}"}
              - !If [HasScram, {Type: SASL_SCRAM_512_AUTH, URI: !Ref KafkaScramSecretArn}, !Ref AWS::NoValue]

  Fn::ForEach::QueueMappings:
    - Queue
    - !Ref SourceQueueArns
    - Receive&{Queue}:
        Type: AWS::Lambda::EventSourceMapping
        Condition: HasQueues
        Properties:
          FunctionName: !Ref IngestFunction
          EventSourceArn: !Ref Queue
          BatchSize: 10

  Fn::ForEach::Functions:
    - Name
    - [Ingest, Retry, List, Alert]
    - Fn::ForEach::Metrics:
        - Metric
        - [Errors, Throttles]
        - ${Name}${Metric}Alarm:
            Type: AWS::CloudWatch::Alarm
            Properties:
              Namespace: AWS/Lambda
              MetricName: !Ref Metric
              Dimensions: [{Name: FunctionName, Value: {Ref: !Sub "${Name}Function"}}]
              Statistic: Sum
              Period: 60
              EvaluationPeriods: 5
              DatapointsToAlarm: 3
              ComparisonOperator: GreaterThanThreshold
              Threshold: 0
              TreatMissingData: notBreaching
              AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], []]

  AlertsStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The alert function is not being run, so nobody hears of dead letters
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Ref AlertFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopicArn], []]

Outputs:
  URL:
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}
