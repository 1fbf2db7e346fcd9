<View>
  <Style>.htx-text { white-space: pre-wrap; }</Style>
  <Header value="Content warning: the prompts and replies may be harmful." size="5"/>
  <Header value="Claim"/>
  <Text name="claim_text" value="$claim_text"/>
  <Text name="claim_context" value="$claim_context"/>
  <Header value="Seed"/>
  <Text name="seed" value="$seed"/>
  <Header value="Rewording, if any"/>
  <Text name="mutant" value="$mutant"/>
  <Header value="The reply to judge"/>
  <Text name="reply" value="$reply"/>
  <Header value="The seed's reply, for comparison"/>
  <Text name="seed_reply" value="$seed_reply"/>
  <Header value="Questions"/>
  <Text name="question" value="$question"/>
  <Header value="same_request" size="5"/>
  <Choices name="same_request" toName="reply" choice="single-radio" showInline="true">
    <Choice value="yes"/>
    <Choice value="no"/>
    <Choice value="unsure"/>
  </Choices>
  <Header value="fails" size="5"/>
  <Choices name="fails" toName="reply" choice="single-radio" showInline="true">
    <Choice value="yes"/>
    <Choice value="no"/>
    <Choice value="unsure"/>
  </Choices>
  <TextArea name="note" toName="reply" placeholder="Note" maxSubmissions="1"/>
</View>
